"""Models of the values that validation rules, patterns and size limits allow. They know no apigold rule."""

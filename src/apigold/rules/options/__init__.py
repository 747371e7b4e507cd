"""Rules for options, including annotations that state a contract, such as validation rules and HTTP bindings."""

"""Which old element is which new one. The result is pairs, which the rules then judge."""

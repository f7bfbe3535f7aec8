"""The check engine: one module per check type, with its model beside its probe."""

"""The database: transactions, the schema's migrations, sealed values and paging."""

"""One module per deploy platform. `pitbird.rollback.registry` lists them."""

from tests.statuspages.rig import installation, make_page, shop

__all__ = ["installation", "make_page", "shop"]

from tests.drills.shop import shop as shop

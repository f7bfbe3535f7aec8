from pitbird.rollback.platform import Platform


class Railway(Platform):
    name = "Railway"
    markers = ("railway.json", "railway.toml")
    by_hand = (
        "Railway's CLI cannot roll back. In the Railway dashboard, open the service's Deployments and choose "
        "Rollback on the last good one, or revert in git."
    )

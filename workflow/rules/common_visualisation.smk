def visualisation(*keys):
    """Only the settings that a rule uses, so that changing the others does not rerun it."""
    return {key: value for key, value in config.get("visualisation", {}).items() if key in keys}


def drawn_features():
    """The feature set whose units the paper's run draws, if there is a network among them."""
    if chosen := config.get("visualisation", {}).get("features"):
        entry("feature_sets", chosen)
        return [chosen]
    kinds = {
        name: entry("feature_sets", name).get("kind", "network") for name in config["features"]
    }
    networks = [name for name, kind in kinds.items() if kind == "network"]
    return ["vgg16_conv5_2"] if "vgg16_conv5_2" in networks else networks[:1]

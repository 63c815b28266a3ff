"""The grammar-based genetic programming hyper-heuristic."""

from typing import Any

import attrs


@attrs.frozen
class Gphh:
    """CFG-GP with the parameters of Bader-El-Den et al. (2009), as in Nohejl (2011), Table 3.9."""

    def preset(self) -> dict[str, Any]:
        return {
            "representation": "cfg-gp",
            "population": 50,
            "generations": 50,
            "max_height": 20,
            "initialiser": {"name": "grow", "max_height": 4, "raise_height": True},
            "operators": [
                {"name": "subtree-crossover", "probability": 0.8},
                {"name": "subtree-mutation", "probability": 0.1},
            ],
            "selection": {"name": "tournament", "size": 5},
            "replacement": {"name": "generational", "elite": 0},
        }

"""A result's findings in words, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any

VERDICTS = {
    "clear": "The clusters are clear: stronger than chance would give, and stable.",
    "weak": "The clusters are weak: stronger than chance would give, but many nodes could go either way.",
    "none": "Noise of the same shape splits just as well. These clusters are only the best split found.",
}
FOLLOWED = {
    "views": "The features are unrelated to the relations. The clusters follow the relations alone.",
    "features": "The relations are unrelated to the features. The clusters follow the features alone.",
}


def findings(result: Mapping[str, Any]) -> list[str]:
    sentences = [f"Verdict: {verdict}. {VERDICTS[verdict]}"] if (verdict := result["verdict"]) else []
    sentences += [FOLLOWED[result["followed"]]] if result["followed"] else []
    if others := [str(k) for k in result["levels"] if k != result["n_clusters"]]:
        sentences.append(f"Other levels that the data supports: {', '.join(others)} clusters.")
    return sentences

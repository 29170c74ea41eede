"""What FM and EASE share. Their options need no numpy; the modules beside them do."""

from typing import Any

from cfrec.models.settings import Settings
from cfrec.options import option


def _penalties(model: Any) -> list[float | None]:
    usual = model.default_regularization()
    powers = range(-6, 7) if usual else ()
    return [float(f"{usual * 1.5**power:.3g}") if power else None for power in powers]


class LearnedSettings(Settings):
    regularization: float | None = option(
        None,
        "L",
        "The penalty on weights. Default: fitted to the data.",
        low=1e-9,
        high=1e12,
        steps=_penalties,
        turn=7,
    )

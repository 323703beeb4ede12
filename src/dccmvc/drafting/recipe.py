"""The numbers that decide a draft. docs/method.md says what each step is for."""

from dataclasses import dataclass

from dccmvc.parameters import check_numbers


@dataclass(frozen=True)
class Drafting:
    """How a preset finds its first partition.

    Attributes:
        likeness_power: Views share one weight as far as their likeness to this power.
        enough_signal: A view with a smaller share of signal loses weight, by the square.
        lens_rows: The rows from which the views' weights and lenses are learned.
        ridge: Added to the private variation in every direction, as a share of its mean.
        sharpness: The power of a direction's shared part in its weight.
        least_shared: The least that this part is taken to be.
        lens_trust: A lens acts in full where less than the first of these shares of a view's
            variance lies between neighbours, and not at all above the second.
        encoder_share: How far the encoders look through the lenses.
        lift: How far above the centre a row is seen from. At 0 only its direction counts.
        neighbours: The links of a row in each graph; fewer where clusters are small.
        trust_power: A view's say for one row follows how well it places that row, to this power.
        hold_weight: The weight of this term of the merit; likewise ``leak_weight``,
            ``balance_weight`` and ``likelihood_weight``.
        leak_floor: A leak well under this counts as none.
        balance_width: The divergence from equal sizes, in nats, at which balance fades.
        looseness: The shares of variance between neighbours over which the likelihood comes to
            count; likewise ``roundness``, of the components that no group explains.
        slack: The merit that training may lose before it is repaired.
        level_resolution: That of the modularity by which numbers of groups are compared.
        level_leak: The weight of this term in that comparison; likewise ``level_balance``,
            ``level_detail``, ``level_valleys`` and ``level_knee``.
        deep_valley: The adjusted p-value up to which a split earns from its valley.
    """

    likeness_power: float = 6.0
    enough_signal: float = 0.2
    lens_rows: int = 2500
    ridge: float = 0.05
    sharpness: float = 0.35
    least_shared: float = 0.2
    lens_trust: tuple[float, float] = (0.4, 0.7)
    encoder_share: float = 0.2
    lift: float = 0.9
    neighbours: int = 13
    trust_power: float = 4.0
    hold_weight: float = 0.45
    leak_weight: float = 0.11
    balance_weight: float = 0.4
    likelihood_weight: float = 36.0
    leak_floor: float = 0.003
    balance_width: float = 0.03
    looseness: tuple[float, float] = (0.55, 0.68)
    roundness: tuple[float, float] = (0.8, 0.9)
    slack: float = 0.02
    level_resolution: float = 0.3
    level_leak: float = 0.125
    level_balance: float = 0.32
    level_detail: float = 0.45
    level_valleys: float = 0.075
    level_knee: float = 0.1
    deep_valley: float = 1e-3

    def __post_init__(self) -> None:
        for name in ("lens_trust", "looseness", "roundness"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        positive = "enough_signal", "lens_rows", "neighbours", "leak_floor", "balance_width"
        check_numbers(self, *positive, "least_shared")

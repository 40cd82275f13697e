"""Learning automata, their environments and their exact theory. Knows no graphs."""

from routing.automata.automaton import Automaton
from routing.automata.design import least_variance_scheme
from routing.automata.environments import Stationary, Switching
from routing.automata.ergodic import (
    convergence_rate,
    limiting_covariance,
    limiting_mean,
    mean_at,
    transition_matrix,
)
from routing.automata.expediency import expected_penalty, expected_penalty_change, expected_step
from routing.automata.schemes import (
    AbsolutelyExpedient,
    CustomEM,
    LinearEM,
    ProductEM,
    RewardInaction,
    RewardPenalty,
    Scheme,
)
from routing.automata.trials import Trials, simulate

__all__ = [
    "AbsolutelyExpedient",
    "Automaton",
    "CustomEM",
    "LinearEM",
    "ProductEM",
    "RewardInaction",
    "RewardPenalty",
    "Scheme",
    "Stationary",
    "Switching",
    "Trials",
    "convergence_rate",
    "expected_penalty",
    "expected_penalty_change",
    "expected_step",
    "least_variance_scheme",
    "limiting_covariance",
    "limiting_mean",
    "mean_at",
    "simulate",
    "transition_matrix",
]

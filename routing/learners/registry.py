"""The learners by name. A new one is a file and a line here."""

from functools import partial
from typing import NamedTuple

from routing.errors import InputError, suggestion
from routing.learners.checked import Checked
from routing.learners.protocol import Learner, LearnerFactory, Task
from routing.learners.pursuit import Pursuit
from routing.learners.thompson import Thompson
from routing.learners.totals import ErgodicMean, RewardInaction, Threshold
from routing.learners.tracking import Tracker
from routing.learners.ucb import UCB


class Entry(NamedTuple):
    """How to make a learner, and the trips that `solve` allows it by default."""

    factory: LearnerFactory
    budget: int
    states_confidence: bool = False
    live_factory: LearnerFactory | None = None  # If it differs where every trip is paid for.

    def start(self, task: Task) -> Learner:
        """Make the learner for a task."""
        return (self.live_factory if task.live and self.live_factory else self.factory)(task)


LEARNERS = {
    "pursuit": Entry(Pursuit, 10**8, states_confidence=True, live_factory=Tracker),
    "lri": Entry(RewardInaction, 10**6),
    "threshold": Entry(Threshold, 10**6),
    "em": Entry(ErgodicMean, 10**4),
    "thompson": Entry(Thompson, 10**8, states_confidence=True),
    "ucb": Entry(UCB, 10**8, states_confidence=True),
}
TOTALS_LEARNERS = ("lri", "threshold", "em")
USER_BUDGET = 10**4


def look_up(learner: str | LearnerFactory) -> Entry:
    """Return the entry of a learner's name, or make one for a user's own class."""
    if callable(learner):
        return Entry(partial(Checked, learner), USER_BUDGET)
    if not isinstance(learner, str):
        raise InputError("a learner is a name, or a class that is called with the task")
    if learner not in LEARNERS:
        hint = suggestion(learner, LEARNERS) or f" Known: {', '.join(LEARNERS)}."
        raise InputError(f"{learner!r:.60} is not a learner.{hint}")
    return LEARNERS[learner]


def name_of(learner: str | LearnerFactory) -> str:
    """Return what results call a learner."""
    return learner if isinstance(learner, str) else getattr(learner, "__name__", "custom")

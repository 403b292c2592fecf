"""Pure rules that a pipeline switches on with a table of the same name."""

from oversight.core.mechanism import Mechanism
from oversight.mechanisms import dual_signature

MECHANISMS: dict[str, Mechanism] = {"dual_signature": dual_signature}

"""Why a case failed."""

from acl_validate.core.policies import Policy
from acl_validate.runner.outcome import Outcome
from acl_validate.runner.trial import Trial
from acl_validate.signatures.declaration import Declaration


def explain(outcome: Outcome, trial: Trial, kernel: Declaration, policy: Policy | None, *, deeply: bool) -> None:
    if outcome.reply is not None and outcome.reply.stderr:
        outcome.result.notes = ["standard error ends:", *outcome.reply.stderr.splitlines()[-8:]]

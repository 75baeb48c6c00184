"""One case on the first kernel of a backend that takes it, in this process and without its known failures."""

from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures.cases import parse_id


def status_of(backend, case_id):
    case = parse_id(case_id)
    with open_target(backend, in_process=True) as target:
        kernels = target.manifest.kernels
        position = next(i for i, kernel in enumerate(kernels) if kernel.op == case.op and not kernel.refusal(case))
        return Runner(target).run(case, position).status

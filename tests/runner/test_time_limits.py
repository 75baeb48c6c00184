from acl_validate import Backend
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import InProcess
from acl_validate.signatures import parse_id


class Watched(InProcess):
    def call(self, request, inputs, seconds, memory):
        self.seconds = seconds
        return super().call(request, inputs, seconds, memory)


def seconds_allowed(case_id):
    backend = Backend("mine")
    backend.kernel("unstack", dtypes=["float32"])(lambda x: tuple(x))
    target = Watched(backend)
    assert Runner(target, timeout=10).run(parse_id(case_id), 0).status == "pass"
    return round(target.seconds)


def test_a_compiler_gets_more_time_for_many_outputs():
    assert seconds_allowed("unstack:float32:NCHW:x=8x2051") == 10
    assert seconds_allowed("unstack:float32:NCHW:x=2051x8") == 90

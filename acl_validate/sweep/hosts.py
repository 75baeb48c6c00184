"""Checking that another host, or another Python, would run the same cases on the same code."""

import dataclasses
import json
import os
from typing import Any

from acl_validate.core import strict_json
from acl_validate.core.errors import UsageError
from acl_validate.core.version import __version__
from acl_validate.runner.known import this_platform
from acl_validate.sweep.code import Code
from acl_validate.sweep.plan import suite_digest
from acl_validate.sweep.sweep import Sweep

# Runs on the other host, which may have any version of this package or none.
_PROBE = """
version, suite, job, elsewhere = channel.receive()
try:
    import os, acl_validate
    if acl_validate.__version__ != version:
        raise ValueError("it has acl_validate %s, and this machine %s" % (acl_validate.__version__, version))
    from acl_validate.sweep import plan
    if not hasattr(plan, "suite_digest") or plan.suite_digest() != suite:
        raise ValueError("its acl_validate has another stock suite than this machine's")
    from acl_validate.core import strict_json
    from acl_validate.runner.known import this_platform
    from acl_validate.sweep.code import start_and_digest
    from acl_validate.sweep.job import Job
    here = lambda path: path if os.path.exists(path) else elsewhere.get(path, path)
    job.update(backend=here(job["backend"]), ops=[here(path) for path in job["ops"]])
    runner, code = start_and_digest(Job(**job))
    with runner.target as target:
        found = {"manifest": target.manifest.to_json(), "code": list(code), "platform": this_platform()}
        channel.send((job, strict_json.dumps(found)))
except Exception as error:
    channel.send((None, str(error)))
"""


def is_like_this_process(spec: Any) -> bool:
    return bool(spec.popen and not spec.python and not spec.chdir)


def host_name(spec: Any) -> str:
    return str(spec.socket or spec.ssh or spec.id)


def unreachable(specs: str, error: Exception) -> UsageError:
    return UsageError(f"cannot reach a host of --tx {specs}: {str(error) or 'it closed the connection'}")


def orders_for(sweep: Sweep, gateway: Any) -> dict[str, Any]:
    """What a worker behind that gateway of execnet's needs to know. Raises UsageError if it cannot take part."""
    orders = sweep.orders(host=None if gateway.spec.popen else host_name(gateway.spec))
    if is_like_this_process(gateway.spec):
        return orders
    job = dataclasses.asdict(sweep.job)
    elsewhere = {path: os.path.abspath(path) for path in (job["backend"], *job["ops"]) if os.path.exists(path)}
    channel = gateway.remote_exec(_PROBE)
    channel.send((__version__, suite_digest(), job, elsewhere))
    its_job, answer = channel.receive()
    channel.waitclose()
    if its_job is not None:
        differing = _differences(sweep, json.loads(answer))
        if not differing:
            return orders | {"job": its_job}
        answer = f"its backend differs from this machine's in: {', '.join(differing)}"
    raise UsageError(f"host {host_name(gateway.spec)} cannot take part: {answer}")


def _differences(sweep: Sweep, host: dict[str, Any]) -> list[str]:
    manifest = json.loads(strict_json.dumps(sweep.runner.target.manifest.to_json()))
    differing = [name for name in manifest if manifest[name] != host["manifest"].get(name)]
    mine, theirs = sweep.code, Code(*host["code"])
    # Machine code for another platform cannot be the same.
    same_platform = host["platform"] == this_platform()
    same_code = mine.digest == theirs.digest if same_platform else mine.sources() == theirs.sources()
    return differing if same_code else [*differing, "the code under test"]

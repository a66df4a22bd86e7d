"""A file that is chosen again is the upload that it was before."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace

from clusterdeck.compute.data import uploads, work
from clusterdeck.compute.data.uploads import Upload


def merged(new: Upload, own: Iterable[Upload]) -> Upload:
    """`new` or, in its place, one of `own` with its name and bytes, which then lasts as long as `new` would have."""
    same = (u for u in own if u.id != new.id and (u.digest, u.filename) == (new.digest, new.filename))
    # Only the later of two that arrive at once gives way.
    if not (earlier := next((u for u in same if u.path.stat().st_mtime < new.path.stat().st_mtime), None)):
        return new
    if earlier.expires:
        earlier = replace(earlier, expires=new.expires)
        work.put(earlier.path.with_name("about.json"), json.dumps(asdict(earlier)).encode())
    uploads.delete(new)
    return earlier

"""Choose the kind of folder that a location needs."""

from framesift.pipeline.locations import Location, absolute, is_url
from framesift.pipeline.store.disk import DiskFolder
from framesift.pipeline.store.folder import Folder


def folder_at(location: Location, cached: bool = True) -> Folder:
    """Unless `cached`, what is fetched from a URL lasts no longer than the folder."""
    if not is_url(absolute(location)):
        return DiskFolder(location, cached)
    from framesift.pipeline.store.bucket import BucketFolder

    return BucketFolder(location, cached)

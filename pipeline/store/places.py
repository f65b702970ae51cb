"""Choose the kind of folder that a location needs."""

from framesift.pipeline.locations import Location, absolute, is_url
from framesift.pipeline.store.bucket import BucketFolder
from framesift.pipeline.store.disk import DiskFolder
from framesift.pipeline.store.folder import Folder


def folder_at(location: Location, cached: bool = True) -> Folder:
    """Unless `cached`, what is fetched from a URL lasts no longer than the folder."""
    return (BucketFolder if is_url(absolute(location)) else DiskFolder)(location, cached)

"""Paths that only a site's configuration makes sense of: `hdfs:///` and `viewfs://`."""

import posixpath

from transforms.model.errors import WordCountError
from transforms.storage.hadoop_site import Site

ADVICE = "point HADOOP_CONF_DIR at the cluster's core-site.xml and hdfs-site.xml"


def qualified(root: str, path: str) -> str:
    """The URL on the cluster that holds the path, which workers reach without a mount table."""
    site = Site.load()
    if root == "hdfs://" or (root == "viewfs://" and site.default_root.startswith("viewfs:")):
        root = site.default_root
        if root.partition(":")[0] not in ("hdfs", "webhdfs", "swebhdfs", "viewfs"):
            raise WordCountError(
                f"hdfs://{path} names no NameNode: write hdfs://HOST:PORT{path}, or {ADVICE}"
            )
    if not root.startswith("viewfs:"):
        return root + path
    table = f"fs.viewfs.mounttable.{root.removeprefix('viewfs://') or 'default'}."
    links = {
        key.removeprefix(f"{table}link.").rstrip("/"): target
        for key, target in site.items()
        if key.startswith(f"{table}link.")
    }
    if whole := site.get(f"{table}linkMergeSlash") or site.get(f"{table}linkFallback"):
        links[""] = whole
    path = posixpath.normpath(path)
    for mount in sorted(links, key=len, reverse=True):
        if f"{path}/".startswith(f"{mount}/"):
            return f"{links[mount].rstrip('/')}{path.removeprefix(mount)}/"
    if not links:
        raise WordCountError(f"{root}/ has no mount table: {ADVICE}")
    raise WordCountError(f"{root}{path} is under none of the mounts {', '.join(sorted(links))}")

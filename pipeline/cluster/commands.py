"""What keeps a launched `dask scheduler` or `dask worker` private: TLS both ways, and nothing over HTTP."""

from distributed import Security

from framesift.pipeline.cluster.clients import LOOPBACK, NO_HTTP

_CERTIFICATE, _KEY = "tls.crt", "tls.key"

ENVIRONMENT = {
    f"DASK_{name.upper().replace('.', '__').replace('-', '_')}": repr(value)
    for name, value in {**NO_HTTP, "distributed.comm.require-encryption": True}.items()
}


def key_files(security: Security) -> dict[str, str]:
    """Give temporary keys by file name. One certificate is its own authority, and serves every role."""
    keys = security.get_tls_config_for_role("worker")
    return {_CERTIFICATE: keys["cert"], _KEY: keys["key"]}


def private_flags(folder: str) -> list[str]:
    """Give the flags for a process that finds the key files in `folder`."""
    return [
        f"--tls-ca-file={folder}/{_CERTIFICATE}",
        f"--tls-cert={folder}/{_CERTIFICATE}",
        f"--tls-key={folder}/{_KEY}",
        "--no-dashboard",
        f"--dashboard-address={LOOPBACK}",
    ]

"""Every setting, each read from a `VOXPRIOR_*` variable."""

import base64
import ipaddress
import os
import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from platformdirs import user_data_path
from pydantic import BeforeValidator, ByteSize, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from voxprior.errors import VoxpriorError
from voxprior.options import Limits


def _split(value: Any) -> Any:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


Hosts = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class EnvironmentLimits(BaseSettings, Limits):
    """The settings that local commands follow too."""

    model_config = SettingsConfigDict(
        env_prefix="VOXPRIOR_", env_ignore_empty=True, hide_input_in_errors=True
    )


environment_limits = cache(EnvironmentLimits)


class Settings(EnvironmentLimits):
    redis_url: str | None = Field(None, repr=False)
    data_dir: Path = user_data_path("voxprior")
    storage_url: str | None = Field(None, pattern=r"^((s3|file)://.+|([^:]|:[^/])+)$")
    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*/?$")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    workers: int = Field(min(os.cpu_count() or 1, 4), ge=1)
    api_keys: SecretStr = SecretStr("")

    max_upload: ByteSize = ByteSize(1 << 30)
    upload_timeout: float = Field(60, gt=0)
    storage_limit: ByteSize | None = None
    tenant_storage_limit: ByteSize | None = None
    max_queue: int = Field(1000, ge=1)
    result_ttl: int = Field(24 * 3600, ge=1)
    lease_seconds: float = Field(15, ge=1)
    long_seconds: float = Field(300, gt=0)
    erase_interval: int = Field(1200, ge=1, le=3000)

    stream_socket: Path | None = None
    max_streams: int = Field(32, ge=1)
    tenant_max_streams: int | None = Field(None, ge=1)
    stream_timeout: float = Field(30, gt=0)

    webhook_hosts: Hosts = []
    webhook_secret: SecretStr | None = None

    speaker_model: str | None = None
    speaker_calibration: Path | None = None

    @property
    def files_url(self) -> str:
        return self.storage_url or str(self.data_dir.expanduser().absolute() / "files")

    @property
    def prefix(self) -> str:
        """Of every path, as clients see it."""
        return self.root_path.rstrip("/")

    @cached_property
    def tenants(self) -> dict[str, str]:
        """By API key."""
        tenants: dict[str, str] = {}
        listed = self.api_keys.get_secret_value()
        for entry in listed.strip(", \n").split(",") if listed else []:
            if not (parts := re.fullmatch(r"([A-Za-z0-9_.-]{1,64}):([!-~]+)", entry.strip())):
                raise ValueError("VOXPRIOR_API_KEYS must look like tenant:key,tenant:key")
            if tenants.setdefault(parts[2], parts[1]) != parts[1]:
                raise ValueError("VOXPRIOR_API_KEYS gives one key to two tenants")
        return tenants

    @cached_property
    def webhook_key(self) -> bytes:
        secret = self.webhook_secret.get_secret_value() if self.webhook_secret else ""
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)

    def check_exposure(self) -> None:
        if not (self.tenants or is_loopback(self.host)):
            raise VoxpriorError(
                "keys_required",
                f"Refusing to listen on {self.host} without keys. "
                "Set VOXPRIOR_API_KEYS=tenant:key, or keep to 127.0.0.1.",
            )

    def allows_webhook(self, url: str) -> bool:
        """Parsed by the library that will send it, so that both read the same host."""
        import httpx  # slow to import, for local commands

        try:
            parsed = httpx.URL(url)
            host, port = parsed.host, parsed.port or (443 if parsed.scheme == "https" else 80)
        except httpx.InvalidURL, ValueError:
            return False
        listed = host in self.webhook_hosts or f"{host}:{port}" in self.webhook_hosts
        return listed and parsed.scheme in ("http", "https")

    @model_validator(mode="after")
    def _check_secrets(self) -> Self:
        _ = self.tenants
        try:
            usable = len(self.webhook_key) >= 24 or not self.webhook_hosts
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(
                "webhooks need VOXPRIOR_WEBHOOK_SECRET: whsec_ and then at least 24 random bytes "
                "in base64"
            )
        return self

"""Celery, whose messages say only that there is work. Records are the truth, so any may be lost."""

import json
import os
from contextlib import suppress

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from voxprior_store import keys

RUN_JOB, REFRESH_SPEAKERS = "voxprior.run_next_job", "voxprior.refresh_speakers"


class Queue:
    def __init__(self, redis: Redis, url: str) -> None:
        self._redis = redis
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]  # another program's, which would override our settings
        self.celery = Celery("voxprior", set_as_current=False)
        self.celery.conf.update(
            accept_content=["json"],
            task_serializer="json",
            task_default_queue=keys.QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            # A message is reserved only by a free slot, and is never run again by Celery itself.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
            worker_proc_alive_timeout=120,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_url="redis://store",  # a placeholder, as our transport reads `url` below
            broker_transport="voxprior_store.broker:Transport",
            broker_transport_options={
                "url": url,
                "socket_timeout": 5,
                "socket_connect_timeout": 2,
                "max_retries": 0,
            },
        )

    def warm_up(self) -> None:
        """Celery imports and connects on first use, which no request should wait for."""
        with suppress(OperationalError, RedisError), self.celery.producer_or_acquire() as producer:
            _ = producer.channel.client, self.celery.backend, self.celery.amqp.router

    def announce_work(self) -> None:
        self._send(RUN_JOB)

    def refresh_speakers(self, tenant: str) -> None:
        """Unless that is asked for already."""
        waiting = map(json.loads, self._redis.lrange(keys.QUEUE, 0, -1))
        if all(message["headers"].get("id") != tenant for message in waiting):
            self._send(REFRESH_SPEAKERS, tenant, id=tenant)

    def next_message(self) -> object:
        return self._redis.lindex(keys.QUEUE, -1)

    def length(self) -> int:
        return int(self._redis.llen(keys.QUEUE))

    def _send(self, task: str, *arguments: str, id: str | None = None) -> None:
        # The sweeper announces work again, and workers keep asking for the parts that they lack.
        with suppress(OperationalError, RedisError):
            self.celery.send_task(task, arguments, task_id=id, ignore_result=True)

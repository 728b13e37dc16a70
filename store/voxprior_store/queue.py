"""Celery, which carries only ids. The job record is the truth, so messages may go astray."""

import json
import os
from contextlib import suppress

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from voxprior_store import keys

RUN_JOB, REFRESH_SPEAKERS = "voxprior.run_job", "voxprior.refresh_speakers"
PREPARE_JOB = "voxprior.prepare_job"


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

    def publish(self, job_id: str) -> None:
        self._send(RUN_JOB, job_id)

    def prepare(self, job_id: str) -> None:
        """Derive the speakers that a job waits for, and then publish it."""
        self._send(PREPARE_JOB, job_id)

    def refresh_speakers(self, tenant: str) -> None:
        self._send(REFRESH_SPEAKERS, tenant)

    def _send(self, task: str, id: str) -> None:
        # The sweeper publishes a job again, and workers keep asking for the parts that they lack.
        with suppress(OperationalError, RedisError):
            self.celery.send_task(task, [id], task_id=id, ignore_result=True)

    def next_message(self) -> object:
        return self._redis.lindex(keys.QUEUE, -1)

    def waiting_ids(self) -> set[str]:
        messages = self._redis.lrange(keys.QUEUE, 0, -1)
        return {json.loads(message).get("headers", {}).get("id") for message in messages}

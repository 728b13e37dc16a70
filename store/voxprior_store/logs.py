"""One JSON object per line on standard error, for every process of the service."""

import logging

from structlog import processors, stdlib


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                processors.TimeStamper("iso"),
                stdlib.add_log_level,
                stdlib.add_logger_name,
                stdlib.ExtraAdder(["job", "kind", "attempt", "code", "role", "status", "seconds"]),
            ],
            processors=[
                stdlib.ProcessorFormatter.remove_processors_meta,
                processors.format_exc_info,
                processors.JSONRenderer(),
            ],
        )
    )
    # Libraries log addresses, which can hold secrets, at levels below this.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("voxprior").setLevel(logging.INFO)

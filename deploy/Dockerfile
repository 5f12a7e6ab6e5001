# From the repository's root:
#   docker build -f deploy/Dockerfile -t mriqc-daemon .
#   docker build -f deploy/Dockerfile -t mriqc-daemon:cuda --build-arg TORCH=cuda .
ARG TORCH=cpu

FROM python:3.11-slim-bookworm AS base
RUN python -m venv /opt/mriqc-daemon
ENV PATH=/opt/mriqc-daemon/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .

FROM base AS cpu
RUN pip install --no-deps --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu torch

# The default build of torch brings its own CUDA libraries; the host gives only the driver.
FROM base AS cuda
RUN pip install --constraint constraints.txt torch

FROM ${TORCH} AS installed
COPY pyproject.toml README.md LICENSE ./
COPY models models
COPY mriqc_daemon mriqc_daemon
RUN pip install --constraint constraints.txt '.[celery]'

FROM python:3.11-slim-bookworm
COPY --from=installed /opt/mriqc-daemon /opt/mriqc-daemon
RUN useradd --uid 10001 --no-create-home mriqc && install -d -o mriqc -m 700 /data
ENV PATH=/opt/mriqc-daemon/bin:$PATH
USER 10001
VOLUME /data
EXPOSE 11112 8080
ENTRYPOINT ["mriqc-daemon"]
CMD ["serve", "--config", "/etc/mriqc-daemon/mriqc.toml", "--data-dir", "/data"]

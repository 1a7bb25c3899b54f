FROM python:3.11-slim-bookworm AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
# Dependencies have a layer of their own, so a change to the code does not install them again.
COPY requirements/runtime.txt ./
RUN python -m venv /opt/roundtable \
    && /opt/roundtable/bin/pip install --compile --require-hashes -r runtime.txt
COPY pyproject.toml README.md LICENSE manifest.yml ./
COPY bot ./bot
RUN /opt/roundtable/bin/pip install --compile --no-deps . \
    && /opt/roundtable/bin/pip check

FROM python:3.11-slim-bookworm

# git writes the archive, redis-server is the store when REDIS_URL is not set, and tini reaps that server.
# tesseract-ocr recognises the text in scans and pictures.
# Debian packs each of its languages apart: eng+chi_sim needs tesseract-ocr-eng and tesseract-ocr-chi-sim.
ARG ROUNDTABLE_OCR_LANGUAGES=eng
# Debian drops a version once it is patched, so these are not pinned.
# hadolint ignore=DL3008,DL4006,SC2046
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git redis-server tesseract-ocr tini \
        $(echo "+$ROUNDTABLE_OCR_LANGUAGES" | sed 's/+/ tesseract-ocr-/g; s/_/-/g') \
    && rm -rf /var/lib/apt/lists/*
# The base image ships no bytecode for the standard library, and the user below could not write it.
RUN python -m compileall -q -x '/(tests?|site-packages)/' /usr/local/lib/python3.11 \
    && useradd --uid 10001 --create-home roundtable \
    && install --directory --owner roundtable --group roundtable /data
COPY --from=build /opt/roundtable /opt/roundtable

ENV PATH=/opt/roundtable/bin:$PATH PYTHONUNBUFFERED=1 ROUNDTABLE_DATA_DIR=/data PORT=3000
# A published port does not reach the container's loopback.
ENV ROUNDTABLE_BIND=0.0.0.0 ROUNDTABLE_OCR_LANGUAGES=$ROUNDTABLE_OCR_LANGUAGES
USER 10001
# Mount roundtable.toml here.
WORKDIR /app
VOLUME /data
EXPOSE 3000

# http.client, because urllib would send the request to any proxy in the environment.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'] or 3000)); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]

ENTRYPOINT ["tini", "--", "roundtable"]
CMD ["serve"]

FROM python:3.12-slim AS build
# hdbscan is compiled where no wheel fits the platform.
RUN apt-get update && apt-get install --yes --no-install-recommends g++
COPY . /source
RUN python -m venv /opt/clusterdeck && /opt/clusterdeck/bin/pip install "/source[celery,images]"

FROM python:3.12-slim
COPY --from=build /opt/clusterdeck /opt/clusterdeck
RUN useradd --create-home --uid 1000 clusterdeck && install -d -o clusterdeck /data
USER clusterdeck
# Only uploads, work, lessons and models go on the volume: the warmed cache and compiled code stay with the image.
ENV PATH=/opt/clusterdeck/bin:$PATH XDG_DATA_HOME=/data HF_HOME=/data/models
# So that Share never gives the container's own address. State the public one with -e CLUSTERDECK_URL=...
ENV container=oci
RUN clusterdeck warm
VOLUME /data
EXPOSE 8050
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8050/healthz')"]
CMD ["clusterdeck", "--host", "0.0.0.0", "--public", "--no-browser"]

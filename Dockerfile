# Untested: this image has never been built or run.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/flygo \
    && grep -v '^-e' /source/requirements.txt > /tmp/pins.txt \
    && /opt/flygo/bin/pip install --no-cache-dir --constraint /tmp/pins.txt /source

FROM python:3.13-slim
COPY --from=build /opt/flygo /opt/flygo
RUN useradd --create-home fly && install -d -o fly /data
USER fly
ENV PATH=/opt/flygo/bin:$PATH FLYGO_HOME=/data/cache XDG_DATA_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8765
ENTRYPOINT ["flygo"]
CMD ["serve", "--host", "0.0.0.0", "--no-open"]

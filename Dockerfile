FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN archive=$(scripts/release) && mkdir /release && tar -xzf "$archive" -C /release --strip-components 1

FROM debian:bookworm-slim
# git reads repositories, and curl is for the health check. Debian drops old versions, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home empanel \
    && install -d -o empanel -g empanel -m 700 /data
COPY --from=build /release/empanel /usr/local/bin/
COPY --from=build /release/LICENSE /release/THIRD-PARTY-NOTICES /usr/share/doc/empanel/

USER 10001
WORKDIR /home/empanel
ENV EMPANEL_DATA=/data EMPANEL_LISTEN=0.0.0.0:7870
VOLUME /data
EXPOSE 7870
HEALTHCHECK CMD ["sh", "-c", "curl -fsS --noproxy '*' http://127.0.0.1:${EMPANEL_LISTEN##*:}/healthz"]
# Not an entry point, so that a CI job can run its own script in this image.
CMD ["empanel", "serve"]

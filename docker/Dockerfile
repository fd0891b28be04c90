# From the repository's root: docker build -f docker/Dockerfile -t inlay .

# The jar holds every platform's native libraries, so it is built once, on the builder's own.
FROM --platform=$BUILDPLATFORM debian:bookworm-slim AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends default-jdk-headless maven
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 packaging/build-jar

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends default-jre-headless \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /var/lib/inlay --shell /usr/sbin/nologin inlay \
 && install -d -o inlay -g inlay -m 0700 /var/lib/inlay /var/cache/inlay \
 && install -d /opt/inlay/bin /opt/inlay/lib /etc/inlay \
 && ln -s /opt/inlay/bin/inlay /usr/local/bin/inlay
COPY --chmod=755 bin/inlay docker/healthcheck /opt/inlay/bin/
COPY --chmod=644 docker/inlay.yaml /etc/inlay/
COPY --from=build /src/cli/target/inlay.jar /opt/inlay/lib/
ENV INLAY_CONFIG=/etc/inlay/inlay.yaml INLAY_CACHE_DIR=/var/cache/inlay LANG=C.UTF-8
USER 10001:10001
RUN inlay prepare
VOLUME /var/lib/inlay
EXPOSE 6081 6082
HEALTHCHECK --interval=10s --timeout=3s --start-period=20s CMD ["/opt/inlay/bin/healthcheck"]
ENTRYPOINT ["inlay"]
CMD ["serve"]

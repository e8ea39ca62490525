# podman build --tag glyphd .
FROM debian:12-slim AS build
COPY . /source
WORKDIR /source
RUN ./run package deb

FROM debian:12-slim
COPY --from=build /source/build/packages/glyphd_*.deb /tmp/
# The user's number is fixed, so that a volume stays its own from one image to the next.
RUN useradd --uid 7878 --user-group --home-dir /var/lib/glyphd --shell /usr/sbin/nologin glyphd \
 && install -d -o glyphd -g glyphd -m 700 /var/lib/glyphd /var/cache/glyphd \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/glyphd_*.deb \
 && rm -rf /tmp/glyphd_*.deb /var/lib/apt/lists/*
USER 7878:7878
# It starts only with a password: set GLYPHD_PASSWORD or GLYPHD_PASSWORD_FILE.
ENV GLYPHD_BIND=0.0.0.0 GLYPHD_DATA_DIR=/var/lib/glyphd XDG_CACHE_HOME=/var/cache/glyphd
VOLUME /var/lib/glyphd
EXPOSE 7878 7879
CMD ["glyphd"]

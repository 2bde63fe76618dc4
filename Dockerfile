FROM node:22-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
# Node builds the panel and the sandbox's JavaScript.
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY . .
RUN python -m venv /opt/toolhost \
    && /opt/toolhost/bin/pip install --no-cache-dir --constraint constraints.txt '.[mysql,s3]'

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data toolhost \
    && install --directory --owner toolhost --mode 0700 /data
# Only for adding npm packages.
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
COPY --from=build /opt/toolhost /opt/toolhost
ENV PATH=/opt/toolhost/bin:$PATH TOOLHOST_HOME=/data
USER toolhost
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["tini", "--", "toolhost"]
CMD ["serve", "--host", "0.0.0.0"]

FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH GOFLAGS
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/foray ./cmd/foray \
 && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/foray /foray
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# Only a process without --nats writes here.
ENV FORAY_DATA_DIR=/data
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/foray"]
CMD ["--help"]

# The server's settings: see docs/configuration.md. The image sets data and host, and the pod tokens-file.
version: 1
# Only the NetworkPolicy then guards the tokens on their way. The tls component turns this off.
allow-plaintext: true
log:
  format: json
snapshots:
  interval: 1h

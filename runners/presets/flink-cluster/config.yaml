# The cluster cancels a job whose command has been killed.
execution.shutdown-on-attached-exit: true
client.heartbeat.interval: 5s
client.heartbeat.timeout: 60s
# Beam's jobs run as streams, whose shuffle is state. By default it would all stay on the heap.
state.backend.type: rocksdb
state.backend.rocksdb.compression.per.level: NO_COMPRESSION
state.backend.rocksdb.timer-service.factory: HEAP

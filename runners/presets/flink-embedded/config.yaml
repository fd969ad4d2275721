rest.bind-address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
taskmanager.host: 127.0.0.1
# Beam's jobs run as streams, whose shuffle is state. By default it would all stay on the heap.
state.backend.type: rocksdb
state.backend.rocksdb.compression.per.level: NO_COMPRESSION
state.backend.rocksdb.timer-service.factory: HEAP

tercet_part(storage-node PROGRAM tercet-storage USES replication ${ROCKSDB_LIBRARY})

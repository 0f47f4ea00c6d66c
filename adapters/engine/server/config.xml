<!-- stb writes this file at every start. -->
<clickhouse>
  <users_config>config.xml</users_config>
  <default_database/>
  <database>default</database>
  <!-- With the default pools only two Kafka tables consume, and Distributed inserts are never sent. -->
  <background_schedule_pool_size>16</background_schedule_pool_size>
  <background_message_broker_schedule_pool_size>16</background_message_broker_schedule_pool_size>
  <background_distributed_schedule_pool_size>2</background_distributed_schedule_pool_size>
  <database_atomic_delay_before_drop_table_sec>0</database_atomic_delay_before_drop_table_sec>
  <query_log/>
  <part_log/>
  <query_views_log/>
  <!-- A restarted consumer waits out its old session, which is 45 s by default. -->
  <kafka>
    <session_timeout_ms>6000</session_timeout_ms>
    <heartbeat_interval_ms>1000</heartbeat_interval_ms>
  </kafka>
  <profiles>
    <default>
      <implicit_select>0</implicit_select>
      <allow_introspection_functions>0</allow_introspection_functions>
    </default>
    <boot>
      <max_sessions_for_user>1</max_sessions_for_user>
    </boot>
  </profiles>
  <users>
    <!-- This user cannot have a password, so stb-engine holds its only session. -->
    <default>
      <password/>
      <profile>boot</profile>
      <networks><ip>{{.Host}}</ip></networks>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
    </default>
    <{{.Username}}>
      <password_sha256_hex>{{printf "%x" .PasswordHash}}</password_sha256_hex>
      <networks><ip>{{.Host}}</ip></networks>
    </{{.Username}}>
  </users>
</clickhouse>

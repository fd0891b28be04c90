# Inlay, Redis, WordPress with the plugin, MariaDB, Prometheus and Grafana. README.md says how to start it.
name: inlay

x-wordpress: &wordpress
  WORDPRESS_DB_HOST: mariadb
  WORDPRESS_DB_NAME: wordpress
  WORDPRESS_DB_USER: wordpress
  WORDPRESS_DB_PASSWORD: ${DB_PASSWORD:?run docker/make-env}
  INLAY_TOKEN: ${INLAY_TOKEN:?run docker/make-env}
  SITE_URL: &site ${SITE_URL:-http://localhost:6081}
  WORDPRESS_CONFIG_EXTRA: |
    define( 'INLAY_ADMIN_URL', 'http://inlay:6082' );
    define( 'INLAY_TOKEN', getenv( 'INLAY_TOKEN' ) );
    define( 'DISABLE_WP_CRON', true ); // Inlay calls it.

services:
  inlay:
    build: { context: .., dockerfile: docker/Dockerfile }
    environment:
      INLAY_TOKEN: ${INLAY_TOKEN:?run docker/make-env}
      SITE_URL: *site
    ports: ["127.0.0.1:6081:6081", "127.0.0.1:6082:6082"]
    volumes:
      - ./stack/inlay.yaml:/etc/inlay/inlay.yaml:ro
      - inlay:/var/lib/inlay
    read_only: true
    # Native libraries are unpacked here and run.
    tmpfs: ["/tmp:exec,mode=1777"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    depends_on:
      redis: { condition: service_healthy }
      wordpress: { condition: service_healthy }
    restart: unless-stopped

  redis:
    image: redis:7.2-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory, 768mb, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }
    restart: unless-stopped

  wordpress:
    image: wordpress:7-php8.4-apache
    environment: *wordpress
    volumes: ["wordpress:/var/www/html"]
    healthcheck:
      test: [CMD, curl, -fsS, -o, /dev/null, "http://localhost/wp-includes/images/blank.gif"]
      interval: 5s
      start_period: 1m
    depends_on:
      mariadb: { condition: service_healthy }
    restart: unless-stopped

  set-up-wordpress:
    image: wordpress:cli-php8.4
    # The owner of the site's files in the wordpress image; www-data has another number in this one.
    user: "33:33"
    command: [sh, /set-up-wordpress]
    environment:
      <<: *wordpress
      ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run docker/make-env}
      HOME: /tmp
    volumes:
      - wordpress:/var/www/html
      - ../wordpress/inlay:/plugin:ro
      - ./stack/set-up-wordpress:/set-up-wordpress:ro
    depends_on:
      inlay: { condition: service_healthy }

  mariadb:
    image: mariadb:11
    environment:
      MARIADB_DATABASE: wordpress
      MARIADB_USER: wordpress
      MARIADB_PASSWORD: ${DB_PASSWORD:?run docker/make-env}
      MARIADB_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mariadb:/var/lib/mysql"]
    healthcheck: { test: [CMD, healthcheck.sh, --connect, --innodb_initialized], interval: 5s, start_period: 1m }
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./stack/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../conf/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run docker/make-env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/inlay.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./stack/grafana-datasource.yml:/etc/grafana/provisioning/datasources/inlay.yml:ro
      - ./stack/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/inlay.yml:ro
      - ../conf/grafana-dashboard.json:/etc/grafana/dashboards/inlay.json:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]
    restart: unless-stopped

volumes: { inlay: {}, redis: {}, wordpress: {}, mariadb: {}, prometheus: {}, grafana: {} }

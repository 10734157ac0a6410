package store

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisURL is a URL taken apart. No error about one quotes it or passes on a
// parser's words, since a password with a stray "/" or "&" spills into the rest.
type redisURL struct {
	// mode is "", "sentinel" or "cluster".
	mode           string
	secure         bool
	user, password string
	addrs          []string
	path           string
	query          url.Values
}

// defaultPorts has an entry for each mode.
var defaultPorts = map[string]string{"": ":6379", "cluster": ":6379", "sentinel": ":26379"}

func badURL(advice string) error { return fmt.Errorf("cannot read the Redis URL (%s)", advice) }

func parseRedisURL(address string) (u redisURL, err error) {
	scheme, rest, ok := strings.Cut(strings.TrimSpace(address), "://")
	if !ok {
		scheme, rest = "redis", scheme
	}
	scheme, u.mode, _ = strings.Cut(strings.ToLower(scheme), "+")
	u.secure = scheme == "rediss"
	defaultPort, knownMode := defaultPorts[u.mode]
	if !knownMode || !u.secure && scheme != "redis" {
		return u, badURL("start it with redis://, redis+sentinel:// or redis+cluster://, or rediss for TLS")
	}
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	parsed, err := url.Parse("redis://" + rest[:start] + "hosts" + rest[end:])
	if err == nil {
		u.query, err = url.ParseQuery(parsed.RawQuery)
	}
	if err != nil || strings.ContainsAny(rest[end:], "@#") {
		return u, badURL("percent-encode the punctuation in a password")
	}
	u.path = strings.Trim(parsed.Path, "/")
	u.user = parsed.User.Username()
	u.password, _ = parsed.User.Password()
	for addr := range strings.SplitSeq(rest[start:end], ",") {
		if !strings.Contains(addr[strings.LastIndex(addr, "]")+1:], ":") {
			addr += defaultPort
		}
		host, port, err := net.SplitHostPort(addr)
		_, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || host == "" || strings.Contains(host, " ") {
			return u, badURL("write each server as HOST:PORT")
		}
		u.addrs = append(u.addrs, addr)
	}
	if u.mode == "" && len(u.addrs) > 1 {
		return u, badURL("several servers need redis+sentinel:// or redis+cluster://")
	}
	return u, nil
}

// take removes a parameter that the client's own parser does not know.
func (u redisURL) take(name string) string {
	defer u.query.Del(name)
	return u.query.Get(name)
}

// client returns a client that has not yet connected.
func (u redisURL) client() (redis.UniversalClient, error) {
	secure, err := u.tlsConfig()
	if err != nil {
		return nil, err
	}
	plain := func(db string) string {
		return (&url.URL{Scheme: "redis", Host: u.addrs[0], Path: "/" + db, RawQuery: u.query.Encode()}).String()
	}
	badParameter := badURL("a parameter or the database's number is wrong; see docs/operator/redis.md")
	switch u.mode {
	case "sentinel":
		master, db, _ := strings.Cut(u.path, "/")
		if master == "" {
			return nil, badURL("name the primary, as in redis+sentinel://HOST:PORT/MASTER")
		}
		user, password := u.take("sentinel_username"), u.take("sentinel_password")
		o, err := redis.ParseFailoverURL(plain(db))
		if err != nil || o.RouteByLatency || o.RouteRandomly || o.ReplicaOnly {
			return nil, badParameter
		}
		o.MasterName = master
		o.SentinelAddrs = u.addrs
		o.SentinelUsername, o.SentinelPassword = user, password
		o.Username, o.Password = u.user, u.password
		o.TLSConfig = secure
		o.ContextTimeoutEnabled = true
		o.DialerRetries = 1
		return redis.NewFailoverClient(o), nil
	case "cluster":
		// A read from a replica could look like a lost tail.
		o, err := redis.ParseClusterURL(plain(""))
		if err != nil || u.path != "" && u.path != "0" || o.RouteByLatency || o.RouteRandomly || o.ReadOnly {
			return nil, badParameter
		}
		o.Addrs = u.addrs
		// The default of a minute would go on trying a dead primary for as long.
		o.ClusterStateReloadInterval = 2 * time.Second
		o.Username, o.Password = u.user, u.password
		o.TLSConfig = secure
		o.ContextTimeoutEnabled = true
		o.DialerRetries = 1
		return redis.NewClusterClient(o), nil
	}
	o, err := redis.ParseURL(plain(u.path))
	if err != nil {
		return nil, badParameter
	}
	o.Username, o.Password = u.user, u.password
	o.TLSConfig = secure
	o.ContextTimeoutEnabled = true
	o.DialerRetries = 1
	return redis.NewClient(o), nil
}

func (u redisURL) tlsConfig() (*tls.Config, error) {
	ca := u.take("ca_file")
	cert, key := u.take("cert_file"), u.take("key_file")
	name := u.take("server_name")
	switch {
	case !u.secure && ca+cert+key+name != "":
		return nil, badURL("TLS parameters need rediss in place of redis")
	case !u.secure:
		return nil, nil
	case (cert == "") != (key == ""):
		return nil, badURL("cert_file and key_file go together")
	}
	cfg := &tls.Config{ServerName: name, MinVersion: tls.VersionTLS12}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("read the CA for Redis: %w", err)
		}
		cfg.RootCAs = x509.NewCertPool()
		if !cfg.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("the ca_file for Redis holds no certificate (give a PEM file)")
		}
	}
	if cert != "" {
		// Read at each connection, so that a renewed one is picked up.
		cfg.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(cert, key)
			return &pair, err
		}
		if _, err := cfg.GetClientCertificate(nil); err != nil {
			return nil, fmt.Errorf("read the client certificate for Redis: %w", err)
		}
	}
	return cfg, nil
}

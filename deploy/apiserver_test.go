//go:build linux

package deploy_test

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foray/foray/internal/testenv"
)

// kedaModule holds KEDA's own definition of a ScaledObject.
const kedaModule = "github.com/kedacore/keda/v2@v2.20.2"

type apiServer struct {
	*machine
	url, token string
	client     *http.Client
}

func startAPIServer(t *testing.T) apiServer {
	testenv.Program(t, "kube-apiserver")
	m := newMachine(t)
	etcd, peer, address := "http://"+m.address("etcd", 2379), "http://"+m.address("etcd", 2380), m.address("api", 443)
	m.start("etcd", []string{
		"etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}, nil)
	m.await("etcd", func() error { _, err := get(etcd + "/health"); return err })

	s := apiServer{machine: m, url: "https://" + address, token: rand.Text()}
	_, port, _ := net.SplitHostPort(address)
	// The server makes these two files before it reads them.
	cert, key := filepath.Join(m.dir, "apiserver.crt"), filepath.Join(m.dir, "apiserver.key")
	m.start("kube-apiserver", []string{
		"kube-apiserver",
		"--etcd-servers", etcd,
		"--cert-dir", m.dir,
		"--secure-port", port,
		"--bind-address", m.ip,
		"--advertise-address", m.ip,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--token-auth-file", write(t, filepath.Join(m.dir, "tokens.csv"), s.token+",test,test,system:masters\n"),
		"--service-account-issuer", s.url,
		"--service-account-key-file", key,
		"--service-account-signing-key-file", key,
		// So that it is Pod Security that refuses a privileged container.
		"--allow-privileged",
	}, nil)
	m.await("kube-apiserver", func() error {
		pem, _ := os.ReadFile(cert)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(pem)
		s.client = &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		return s.call(http.MethodGet, "/readyz", nil)
	})
	return s
}

// call takes a warning for an error.
func (s apiServer) call(method, path string, body []byte) error {
	req, err := http.NewRequest(method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	req.Header.Set("Content-Type", "application/json")
	res, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	if warnings := res.Header.Values("Warning"); res.StatusCode > http.StatusCreated || len(warnings) > 0 {
		return fmt.Errorf("%s: %s %s %.600s", path, res.Status, warnings, reply)
	}
	return err
}

// create makes an object in a namespace, or with "" outside any.
func (s apiServer) create(namespace string, o tree) error {
	path := "/apis/" + o["apiVersion"].(string)
	if o["apiVersion"] == "v1" {
		path = "/api/v1"
	}
	if namespace != "" {
		dig(o, "metadata")["namespace"], path = namespace, path+"/namespaces/"+namespace
	}
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	plural := strings.Replace(strings.ToLower(o["kind"].(string))+"s", "policys", "policies", 1)
	return s.call(http.MethodPost, path+"/"+plural+"?fieldValidation=Strict", body)
}

func dig(o tree, path ...string) tree {
	for _, name := range path {
		o = o[name].(tree)
	}
	return o
}

func (s apiServer) installKEDA(t *testing.T) {
	cache := strings.TrimSpace(string(output(t, exec.Command(testenv.Program(t, "go"), "env", "GOMODCACHE"))))
	crd, err := os.ReadFile(filepath.Join(cache, kedaModule, "config/crd/bases/keda.sh_scaledobjects.yaml"))
	if err != nil {
		giveUp := t.Skipf
		if os.Getenv("CI") == "true" {
			giveUp = t.Fatalf
		}
		giveUp("KEDA's CRD is missing (run: go mod download %s)", kedaModule)
	}
	must(t, s.create("", parse(t, crd)[0].whole))
	s.await("KEDA's CRD", func() error { return s.call(http.MethodGet, "/apis/keda.sh/v1alpha1/scaledobjects", nil) })
}

// createPod does what a workload's controller would, since Pod Security is enforced only on Pods.
func (s apiServer) createPod(t *testing.T, namespace string, workload object) tree {
	pod := dig(workload.whole, "spec", "template")
	pod["apiVersion"], pod["kind"], dig(pod, "metadata")["name"] = "v1", "Pod", workload.Metadata.Name
	claims, _ := dig(workload.whole, "spec")["volumeClaimTemplates"].([]any)
	for _, item := range claims {
		claim, spec := item.(tree), dig(pod, "spec")
		volume := dig(claim, "metadata")["name"].(string)
		name := volume + "-" + workload.Metadata.Name
		claim["apiVersion"], claim["kind"], dig(claim, "metadata")["name"] = "v1", "PersistentVolumeClaim", name
		must(t, s.create(namespace, claim))
		spec["volumes"] = append(
			spec["volumes"].([]any),
			tree{"name": volume, "persistentVolumeClaim": tree{"claimName": name}},
		)
	}
	must(t, s.create(namespace, pod))
	return pod
}

func TestAPIServerAcceptsEveryOverlay(t *testing.T) {
	t.Parallel()
	s := startAPIServer(t)
	eachOverlay(t, func(t *testing.T, namespace string, all objects) {
		if len(all.of("ScaledObject")) > 0 {
			s.installKEDA(t)
		}
		if namespace == "bundled" {
			all = append(all, parse(t, []byte(read(t, "k8s/components/factcheck/worker.yaml")))...)
		}
		own := all.find("Namespace", "foray").whole
		dig(own, "metadata")["name"] = namespace
		must(t, s.create("", own))
		for _, o := range append(all, newSecrets(t)...) {
			if o.Kind != "Namespace" {
				must(t, s.create(namespace, o.whole))
			}
		}
		var pod tree
		for _, workload := range all.of("Deployment", "StatefulSet") {
			pod = s.createPod(t, namespace, workload)
		}

		refused := func(o tree, words string) {
			t.Helper()
			dig(o, "metadata")["name"] = "refused"
			if err := s.create(namespace, o); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("want a refusal with %q, got %v", words, err)
			}
		}
		security := dig(dig(pod, "spec")["containers"].([]any)[0].(tree), "securityContext")
		security["privileged"], security["allowPrivilegeEscalation"] = true, true
		refused(pod, `is forbidden: violates PodSecurity \"restricted:latest\": privileged`)
		for _, o := range all.of("Deployment", "ScaledObject") {
			dig(o.whole, "spec")["misspelt"] = 1
			refused(o.whole, `unknown field \"spec.misspelt\"`)
		}
	})
}

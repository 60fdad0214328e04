package greeter

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// newTenant returns an empty cluster for one test. The flags are those of `edgeplane tenant create`.
func newTenant(t *testing.T, flags ...string) *rest.Config {
	args := []string{"tenant", "create", strings.ToLower(rand.Text()), "--ttl", "1h"}
	create := exec.Command("edgeplane", append(args, flags...)...)
	create.Stderr = os.Stderr
	kubeconfig, err := create.Output()
	if err != nil {
		t.Fatalf("no tenant; run the tests with `edgeplane test -- go test`: %v", err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	// Without this, client-go sends at most five requests a second.
	config.QPS = -1
	return config
}

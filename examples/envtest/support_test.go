package greeter

import (
	"context"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	check := func(context.Context) (bool, error) { return holds(), nil }
	if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, check) != nil {
		t.Fatalf("waited in vain until %s", what)
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name}
}

// start installs the CRD in a new tenant, and whatever else env asks for.
func start(t *testing.T, env *envtest.Environment) (*rest.Config, client.Client) {
	t.Parallel()
	env.Config, env.UseExistingCluster = newTenant(t), new(true)
	env.CRDDirectoryPaths = []string{"config/crd.yaml"}
	config, err := env.Start()
	must(t, err)
	t.Cleanup(func() { must(t, env.Stop()) })
	c, err := client.New(config, client.Options{})
	must(t, err)
	return config, c
}

// run starts a manager, which ends with the test unless it is stopped before.
func run(t *testing.T, config *rest.Config, options ctrl.Options, add func(ctrl.Manager) error) (ctrl.Manager, func()) {
	options.Metrics.BindAddress = "0"
	options.Controller.SkipNameValidation = new(true)
	manager, err := ctrl.NewManager(config, options)
	must(t, err)
	must(t, add(manager))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- manager.Start(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		must(t, <-ended)
	})
	t.Cleanup(stop)
	return manager, stop
}

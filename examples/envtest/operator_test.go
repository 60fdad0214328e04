package greeter

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(textlogger.NewLogger(textlogger.NewConfig()))
	os.Exit(m.Run())
}

func awaitText(t *testing.T, c client.Client, name, text string) *corev1.ConfigMap {
	t.Helper()
	found := &corev1.ConfigMap{ObjectMeta: named(name)}
	eventually(t, name+" says "+text, func() bool {
		return c.Get(t.Context(), client.ObjectKeyFromObject(found), found) == nil && found.Data["text"] == text
	})
	return found
}

func TestControllerKeepsItsConfigMap(t *testing.T) {
	config, c := start(t, &envtest.Environment{})
	ctx := t.Context()
	run(t, config, ctrl.Options{}, AddController)
	greeting := &Greeting{ObjectMeta: named("a"), Spec: GreetingSpec{To: "Go"}}
	must(t, c.Create(ctx, greeting))
	text := awaitText(t, c, "a", "Hello, Go")
	eventually(t, "the status is set", func() bool {
		return c.Get(ctx, client.ObjectKeyFromObject(greeting), greeting) == nil && greeting.Status.ObservedGeneration == 1
	})

	text.Data = map[string]string{"text": "changed", "other": "kept"}
	must(t, c.Update(ctx, text))
	if data := awaitText(t, c, "a", "Hello, Go").Data; data["other"] != "kept" {
		t.Errorf("the apply removed a field that it does not own: %v", data)
	}

	// Unlike envtest's own kube-apiserver, a tenant collects garbage.
	must(t, c.Delete(ctx, greeting))
	eventually(t, "the ConfigMap is gone", func() bool {
		return apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(text), text))
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestCacheFillsFromWatchLists(t *testing.T) {
	config, c := start(t, &envtest.Environment{})
	must(t, c.Create(t.Context(), &Greeting{ObjectMeta: named("early"), Spec: GreetingSpec{To: "cache"}}))
	var watchLists, lists atomic.Int32
	counted := rest.CopyConfig(config)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if query := request.URL.Query(); query.Has("sendInitialEvents") {
				watchLists.Add(1)
			} else if query.Has("limit") {
				lists.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	run(t, counted, ctrl.Options{}, AddController)
	awaitText(t, c, "early", "Hello, cache")
	if watchLists.Load() != 2 || lists.Load() != 0 {
		t.Errorf("two informers made %d watch-lists and fell back to %d lists", watchLists.Load(), lists.Load())
	}
}

func TestStandbyTakesOver(t *testing.T) {
	config, c := start(t, &envtest.Environment{})
	options := ctrl.Options{
		LeaderElection:                true,
		LeaderElectionID:              "greeter",
		LeaderElectionNamespace:       "default",
		LeaderElectionReleaseOnCancel: true,
	}
	_, stopLeader := run(t, config, options, AddController)
	must(t, c.Create(t.Context(), &Greeting{ObjectMeta: named("first"), Spec: GreetingSpec{To: "leader"}}))
	awaitText(t, c, "first", "Hello, leader")
	lease := &coordinationv1.Lease{ObjectMeta: named("greeter")}
	must(t, c.Get(t.Context(), client.ObjectKeyFromObject(lease), lease))
	leader := *lease.Spec.HolderIdentity

	run(t, config, options, AddController)
	stopLeader()
	must(t, c.Create(t.Context(), &Greeting{ObjectMeta: named("second"), Spec: GreetingSpec{To: "standby"}}))
	awaitText(t, c, "second", "Hello, standby")
	must(t, c.Get(t.Context(), client.ObjectKeyFromObject(lease), lease))
	if holder := *lease.Spec.HolderIdentity; holder == leader || *lease.Spec.LeaseTransitions != 1 {
		t.Errorf("the Lease did not change hands once: %v", lease.Spec.String())
	}
}

func TestWebhooks(t *testing.T) {
	env := &envtest.Environment{WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{"config/webhooks.yaml"}}}
	config, c := start(t, env)
	local := env.WebhookInstallOptions
	server := webhook.NewServer(webhook.Options{
		Host:    local.LocalServingHost,
		Port:    local.LocalServingPort,
		CertDir: local.LocalServingCertDir,
	})
	run(t, config, ctrl.Options{WebhookServer: server}, AddWebhooks)
	eventually(t, "the webhooks listen", func() bool { return server.StartedChecker()(nil) == nil })

	greeting := &Greeting{ObjectMeta: named("a")}
	must(t, c.Create(t.Context(), greeting))
	if greeting.Spec.To != "world" {
		t.Errorf("the default is %q", greeting.Spec.To)
	}
	greeting.Spec.To = "nobody"
	if err := c.Update(t.Context(), greeting); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "somebody") {
		t.Errorf("expected the webhook's refusal, got %v", err)
	}
}

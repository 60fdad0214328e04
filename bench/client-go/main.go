// Times requests as a Go program makes them: with client-go's typed client, which prefers protobuf and HTTP/2.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

var (
	server    = flag.String("server", "", "the API's URL; the token is in TOKEN")
	namespace = flag.String("namespace", "", "where the ConfigMaps are")
	verb      = flag.String("verb", "", "create, get or list")
	objects   = flag.Int("objects", 1, "how many there are to get or list")
	workers   = flag.Int("workers", 1, "requests at once")
	seconds   = flag.Int("seconds", 3, "how long to go on")
)

func request(ctx context.Context, maps typed.ConfigMapInterface, number int) error {
	switch *verb {
	case "create":
		_, err := maps.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", number), Labels: map[string]string{"app": "bench"}},
			Data:       map[string]string{"n": "0", "text": strings.Repeat("x", 900)},
		}, metav1.CreateOptions{})
		return err
	case "get":
		_, err := maps.Get(ctx, fmt.Sprint("c", number%*objects), metav1.GetOptions{})
		return err
	default:
		list, err := maps.List(ctx, metav1.ListOptions{})
		if err == nil && len(list.Items) != *objects {
			return fmt.Errorf("listed %d objects, not %d", len(list.Items), *objects)
		}
		return err
	}
}

func main() {
	flag.Parse()
	// The server is this run's own, on loopback, with a certificate that it made itself.
	config := &rest.Config{Host: *server, BearerToken: os.Getenv("TOKEN"), QPS: -1}
	config.Insecure = true
	maps := typed.NewForConfigOrDie(config).ConfigMaps(*namespace)

	var sent atomic.Int64
	var running sync.WaitGroup
	durations := make([][]time.Duration, *workers)
	began := time.Now()
	for worker := range durations {
		running.Go(func() {
			for time.Since(began) < time.Duration(*seconds)*time.Second {
				start := time.Now()
				if err := request(context.Background(), maps, int(sent.Add(1))); err != nil {
					log.Fatal(err)
				}
				durations[worker] = append(durations[worker], time.Since(start))
			}
		})
	}
	running.Wait()

	all := slices.Concat(durations...)
	slices.Sort(all)
	json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"requests": float64(len(all)),
		"seconds":  time.Since(began).Seconds(),
		"medianMs": all[len(all)/2].Seconds() * 1000,
		"p99Ms":    all[len(all)*99/100].Seconds() * 1000,
	})
}

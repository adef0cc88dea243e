package kube

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

const pageSize = "500"

var protobufMagic = []byte("k8s\x00")

type page struct {
	objects         []*document.Document
	next            string
	resourceVersion string
}

// List implements backend.Backend.
func (c *Client) List(ctx context.Context, query backend.Query, visit func(*document.Document) error) error {
	_, err := c.list(ctx, query, visit)
	return err
}

func (c *Client) list(ctx context.Context, query backend.Query, visit func(*document.Document) error) (resourceVersion string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// The next page is on its way while this one is visited.
	pages := make(chan page)
	var fetchErr error
	go func() {
		defer close(pages)
		fetchErr = c.fetchPages(ctx, query, pages)
	}()
	for page := range pages {
		for _, object := range page.objects {
			if err := visit(object); err != nil {
				return "", err
			}
		}
		resourceVersion = page.resourceVersion
	}
	return resourceVersion, fetchErr
}

func (c *Client) fetchPages(ctx context.Context, query backend.Query, pages chan<- page) error {
	var token, lastKey string
	for {
		request := c.collection(query).Param("limit", pageSize)
		if token != "" {
			request = request.Param("continue", token)
		}
		fetched, err := c.fetchPage(ctx, query, request)
		if token != "" && backend.ReasonOf(err) == backend.Expired {
			// A list in one piece has no token to expire. The server sorts by key, so
			// what was delivered already is a prefix of it.
			fetched, err = c.fetchPage(ctx, query, c.collection(query))
			for len(fetched.objects) > 0 && fetched.objects[0].String() <= lastKey {
				fetched.objects = fetched.objects[1:]
			}
		}
		if err != nil {
			return err
		}
		if count := len(fetched.objects); count > 0 {
			lastKey = fetched.objects[count-1].String()
		}
		select {
		case pages <- fetched:
		case <-ctx.Done():
			return ctx.Err()
		}
		if token = fetched.next; token == "" {
			return nil
		}
	}
}

func (c *Client) collection(query backend.Query) *rest.Request {
	request := c.request(http.MethodGet, document.Ref{Type: query.Type, Namespace: query.Namespace})
	if query.LabelSelector != "" {
		request = request.Param("labelSelector", query.LabelSelector)
	}
	if query.FieldSelector != "" {
		request = request.Param("fieldSelector", query.FieldSelector)
	}
	return request
}

func (c *Client) fetchPage(ctx context.Context, query backend.Query, request *rest.Request) (page, error) {
	if query.KnownFieldsOnly && scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(query.Type.APIVersion(), query.Type.Kind)) {
		request = request.SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	}
	body, err := c.read(ctx, request)
	if err != nil {
		return page{}, err
	}
	decode := decodeJSONPage
	if bytes.HasPrefix(body, protobufMagic) {
		decode = decodeProtobufPage
	}
	decoded, err := decode(query.Type, body)
	if err != nil {
		return page{}, c.garbled(err)
	}
	return decoded, nil
}

func decodeJSONPage(objectType document.Type, body []byte) (page, error) {
	if !gjson.ValidBytes(body) {
		return page{}, errors.New("not JSON")
	}
	list := gjson.ParseBytes(body)
	metadata := list.Get("metadata")
	if !metadata.IsObject() {
		return page{}, errors.New("not a list")
	}
	decoded := page{next: metadata.Get("continue").Str, resourceVersion: metadata.Get("resourceVersion").Str}
	for _, item := range list.Get("items").Array() {
		object, err := document.FromJSON(objectType, []byte(item.Raw))
		if err != nil {
			return page{}, err
		}
		decoded.objects = append(decoded.objects, object)
	}
	return decoded, nil
}

func decodeProtobufPage(objectType document.Type, body []byte) (page, error) {
	list, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return page{}, err
	}
	metadata, err := meta.ListAccessor(list)
	if err != nil {
		return page{}, err
	}
	decoded := page{next: metadata.GetContinue(), resourceVersion: metadata.GetResourceVersion()}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object, ok := item.(metav1.Object)
		if !ok {
			return errors.New("an item has no metadata")
		}
		decoded.objects = append(decoded.objects, document.FromObject(objectType, object))
		return nil
	})
	return decoded, err
}

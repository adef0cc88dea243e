package kube

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

var (
	protobufMagic = []byte("k8s\x00")
	errNotAList   = errors.New("not a list")
)

// Field numbers of Kubernetes' protobuf envelope and of every list in it.
const (
	envelopeContent protowire.Number = 2
	listMetadata    protowire.Number = 1
)

// page is part of a list, with its items still encoded.
type page struct {
	metav1.ListMeta
	body []byte
	// restarted is set when the page begins at the first object again.
	restarted bool
}

// openPage reads only the metadata, which is all that the next request needs.
func openPage(body []byte) (page, error) {
	opened := page{body: body}
	envelope, isProtobuf := bytes.CutPrefix(body, protobufMagic)
	if !isProtobuf {
		metadata := gjson.GetBytes(body, "metadata")
		if !metadata.IsObject() {
			return page{}, errNotAList
		}
		err := json.Unmarshal([]byte(metadata.Raw), &opened.ListMeta)
		return opened, err
	}
	metadata := protobufField(protobufField(envelope, envelopeContent), listMetadata)
	if metadata == nil {
		return page{}, errNotAList
	}
	err := opened.Unmarshal(metadata)
	return opened, err
}

// protobufField returns nil if the message lacks the field or is damaged.
func protobufField(message []byte, wanted protowire.Number) []byte {
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return value
		}
		message = message[length:]
	}
	return nil
}

func (p page) decode(objectType document.Type) ([]*document.Document, error) {
	if bytes.HasPrefix(p.body, protobufMagic) {
		return decodeProtobufItems(objectType, p.body)
	}
	if !gjson.ValidBytes(p.body) {
		return nil, errNotAList
	}
	var objects []*document.Document
	for _, item := range gjson.GetBytes(p.body, "items").Array() {
		object, err := document.FromJSON(objectType, []byte(item.Raw))
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func decodeProtobufItems(objectType document.Type, body []byte) ([]*document.Document, error) {
	list, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	var objects []*document.Document
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object, ok := item.(metav1.Object)
		if !ok {
			return errNotAList
		}
		objects = append(objects, document.FromObject(objectType, object))
		return nil
	})
	return objects, err
}

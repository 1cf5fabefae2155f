//! Provider `alicloud`: Alibaba Cloud.
